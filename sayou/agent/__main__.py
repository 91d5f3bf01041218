from sayou_core.agent.command import serve

if __name__ == "__main__":
    serve()
