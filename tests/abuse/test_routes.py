import base64

import numpy as np
import pytest
from abuse.scenes import INVALID, ODD, USABLE, WORDY, pair

VALID = USABLE | ODD | WORDY


def solve(server, body, frames=5):
    return server.http.post("/stagewright/solve", params={"frames": frames}, content=body)


@pytest.mark.parametrize("case", VALID)
def test_a_valid_scene_is_solved_in_an_answer_of_about_its_own_size(capped, case):
    for frames in (1, 5):
        answer = solve(capped, VALID[case], frames)
        assert np.isfinite(np.frombuffer(base64.b64decode(answer.json()["samples"]), "<f4")).all()
        assert len(answer.content) < 2 * len(VALID[case]) + 100_000


@pytest.mark.parametrize("case", INVALID)
def test_an_invalid_scene_gets_its_reason(capped, case):
    text, words = INVALID[case]
    assert words in solve(capped, text).json()["error"]


@pytest.mark.parametrize("body", [b"", b"\xff\xfe\x00", b"\x89PNG\r\n\x1a\n", b"null", b"[]"])
def test_what_is_no_scene_gets_a_reason(capped, body):
    assert solve(capped, body).json()["error"].startswith("The scene")


def test_frames_out_of_range(capped):
    assert {solve(capped, pair(), frames).status_code for frames in ("", "nan", "1.5", "five")} == {400}
    assert all("Use 1 to" in solve(capped, pair(), frames).json()["error"] for frames in (0, -1))
    assert solve(capped, pair(), 10**30).json()["frames"] == 1001
