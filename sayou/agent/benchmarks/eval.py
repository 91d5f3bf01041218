from sayou_core.agent.evaluation.command import pass_or_fail

if __name__ == "__main__":
    pass_or_fail()
