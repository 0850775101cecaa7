"""Plan a scene from a prompt, and print it."""

import argparse

from ..director import DEFAULT_LLM, LocalModel, interview, stage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prompt")
    parser.add_argument("--llm", default=DEFAULT_LLM)


def run(arguments: argparse.Namespace) -> None:
    print(stage(interview(LocalModel(arguments.llm), arguments.prompt), arguments.prompt).to_json())
