import email.utils
import json
import socket
import time

import pytest
from director.stand_in import DROP, HANG, PLAN, Reply, StandIn, chat, ollama_chat, refusal

from stagewright.director import Brief
from stagewright.errors import StagewrightError

KEY = "sk-test-0123456789abcdef"


def labels(scene):
    return [item.label for item in scene.objects]


def test_sends_the_minimum_and_keeps_the_artists_prompt(plan_on):
    with StandIn(chat()) as server:
        scene = plan_on(server.url + "/v1/", key=KEY)
    ((path, headers, body),) = server.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert set(body) == {"model", "messages", "max_tokens", "temperature", "seed", "response_format"}
    assert (scene.prompt, labels(scene)) == ("a brown dog pushes a red ball", ["brown dog", "red ball"])


def test_a_profile_can_withhold_sampling_and_rename_the_cap(plan_on):
    with StandIn(chat()) as server:
        plan_on(server.url, sampling=False, token_field="max_completion_tokens", max_tokens=99)
    assert set(server.bodies[0]) == {"model", "messages", "max_completion_tokens", "response_format"}
    assert server.bodies[0]["max_completion_tokens"] == 99


@pytest.mark.parametrize(
    "reply",
    [
        chat(f"<think>maybe {{'objects': [1]}}</think>{json.dumps(PLAN)}"),
        chat(f"so [1, 2] it is</think>\n```json\n{json.dumps(PLAN, indent=1)}\n```\nEnjoy!"),
        chat(f"Here you are: {PLAN!r}"),
        chat("", reasoning_content=json.dumps(PLAN)),
        chat(None, reasoning=json.dumps(PLAN)),
        chat([{"type": "text", "text": json.dumps(PLAN)}]),
        chat(PLAN, reasoning="{not json"),
    ],
)
def test_reads_the_answer_wherever_servers_put_it(plan_on, reply):
    with StandIn(reply) as server:
        assert labels(plan_on(server.url)) == ["brown dog", "red ball"]
    assert len(server.requests) == 1


def test_steps_down_field_by_field_and_remembers(plan_on):
    complaints = [
        refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        refusal("'temperature' does not support 0.3"),
        Reply([{"error": {"message": 'Unknown name "seed"'}}], 400),
        refusal("json_schema is not supported"),
        Reply({"error": "'response_format.type' must be 'text'"}, 400),
    ]
    with StandIn(*complaints, chat("no plan"), chat()) as server:
        plan_on(server.url)
    assert server.bodies[4]["response_format"] == {"type": "json_object"}
    assert [set(body) for body in server.bodies[5:]] == [{"model", "messages", "max_completion_tokens"}] * 2


@pytest.mark.parametrize("complaint", ["max_tokens max_completion_tokens", "format", "seed", "no such thing"])
def test_a_server_that_always_complains_ends_in_its_words(plan_on, complaint):
    with StandIn(refusal(complaint)) as server, pytest.raises(StagewrightError, match=f"HTTP 400: '{complaint}'"):
        plan_on(server.url)
    assert len(server.requests) <= 3


def test_faults_go_back_at_most_twice(plan_on):
    wrong = {**PLAN, "relations": [{"source": "dog", "action": "push", "target": "bone"}]}
    with StandIn(chat(wrong), chat()) as server:
        plan_on(server.url)
    *_, attempt, fault = server.bodies[1]["messages"]
    assert json.loads(attempt["content"]) == wrong
    assert "'bone', an unknown id" in fault["content"]
    with StandIn(chat(wrong)) as server, pytest.raises(StagewrightError, match=r"3 tries.*'bone'"):
        plan_on(server.url)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (chat(PLAN, finish_reason="length"), 'cut off .* max_tokens|cut off .*"max_tokens"'),
        (chat("", finish_reason="length"), "cut off"),
        (chat(None, refusal="I would rather not"), "declined: 'I would rather not'"),
        (refusal("upstream is down", 200), "upstream is down"),
        (refusal("invalid seed or key", 401), "refused the key"),
        (refusal("no", 402), "out of credit"),
        (refusal("model 'planner' not found", 404), "not found.*model's name"),
        (Reply("<html>a router's page</html>"), "did not answer as an LLM server"),
        (Reply({"choices": []}), "did not answer as an LLM server"),
        (Reply("", 307, {"Location": "/elsewhere"}), "redirects"),
        (refusal("slow down", 429, Retry_After=600), "wait of 600 s"),
        (refusal("slow down", 429, Retry_After=email.utils.formatdate(time.time() + 86400)), "asks for a wait"),
    ],
)
def test_lasting_faults_are_named_and_not_retried(plan_on, reply, message):
    with StandIn(reply) as server, pytest.raises(StagewrightError, match=message) as error:
        plan_on(server.url)
    assert str(error.value).startswith("llm 'mine'")
    assert len(server.requests) == 1


def test_passing_faults_are_retried_a_few_times(plan_on):
    with StandIn(DROP, refusal("busy", 503, Retry_After=0), refusal("", 429, retry_after_ms=5), chat()) as server:
        assert plan_on(server.url).objects
    with StandIn(refusal("busy", 500, Retry_After=0)) as server, pytest.raises(StagewrightError, match="500: 'busy'"):
        plan_on(server.url)
    assert len(server.requests) == 4


def test_a_dead_endpoint_names_the_profile_and_the_fix(plan_on):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(StagewrightError, match=f"llm 'mine'.* cannot be reached at {url}.* Start the server"):
            plan_on(url)


def test_a_silent_server_times_out(plan_on):
    with StandIn(HANG) as server, pytest.raises(StagewrightError, match=r"no answer in 0\.2 s"):
        plan_on(server.url, timeout=0.2)


def test_cancel_hangs_up_and_still_unloads(plan_on):
    with StandIn(HANG, Reply({})) as server:

        def cancel(doing, share):
            if server.requests:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            plan_on(server.url, progress=cancel, dialect="ollama")
        assert server.hung_up.wait(10)
    assert server.bodies[-1]["keep_alive"] == 0


def test_ollama_unloads_once_after_the_last_repair(plan_on):
    with StandIn(ollama_chat({"objects": []}), ollama_chat(), Reply({})) as server:
        plan_on(server.url, Brief("a dog", seed=2**64 - 1), dialect="ollama")
    first, _, last = server.bodies
    assert {path for path, _, _ in server.requests} == {"/api/chat"}
    assert (first["format"]["type"], first["stream"], first["options"]["seed"]) == ("object", False, 2**31 - 1)
    assert last == {"model": "planner", "messages": [], "keep_alive": 0}


def test_ollama_unloads_after_a_failure(plan_on):
    with StandIn(ollama_chat(done_reason="length")) as server, pytest.raises(StagewrightError, match="cut off"):
        plan_on(server.url, dialect="ollama")
    assert server.bodies[-1]["keep_alive"] == 0


def test_loopback_bypasses_proxies(plan_on, monkeypatch):
    with StandIn(chat()) as server, StandIn(chat()) as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        plan_on(server.url, key=KEY)
    assert (len(server.requests), len(proxy.requests)) == (1, 0)


def test_movi_sends_example_paths_and_reads_one_a_frame(plan_on):
    reply = "Cat: " + " ".join(f"({frame + 1}, {frame * 6}, 50)" for frame in range(16))
    with StandIn(chat(reply)) as server:
        scene = plan_on(server.url, Brief("a cat runs", method="MOVi"))
    examples = [message["content"] for message in server.bodies[0]["messages"] if message["role"] == "assistant"]
    assert len(examples) == 3
    assert all("(16, " in example for example in examples)
    assert "response_format" not in server.bodies[0]
    (cat,) = scene.objects
    assert (scene.prompt, cat.label.lower()) == ("a cat runs", "cat")
    assert cat.keys[-1].box[0] - cat.keys[0].box[0] > 0.6
