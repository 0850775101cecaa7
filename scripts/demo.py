"""Plans a prompt with a small LLM and renders it with the sandbox model, through a real ComfyUI server."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness.install import ROOT, enter_environment

PROMPT = "a red circle moves left to right while a blue square rises"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "prompt",
        nargs="?",
        default=PROMPT,
        help="the sandbox knows red, green, blue, yellow, purple and cyan circles, squares, triangles and wheels",
    )
    parser.add_argument("--seed", type=int, default=0, help="for the plan and the video")
    parser.add_argument("--output", type=Path, default=ROOT / "output", help="the folder for the video and its scene")
    parser.add_argument("--serve", action="store_true", help="open ComfyUI in a browser instead")
    arguments = parser.parse_args()
    enter_environment()

    from harness import demo
    from harness.server import ServerError

    try:
        if arguments.serve:
            demo.serve()
        else:
            demo.render(arguments.prompt, arguments.seed, arguments.output)
    except (ServerError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
