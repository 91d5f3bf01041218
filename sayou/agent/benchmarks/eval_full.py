from sayou_core.agent.evaluation.command import score

if __name__ == "__main__":
    score()
