import re
import time

import pytest

from exante.run.live import Live

STEPS = """
import exante

TOOLS = [{"type": "function", "function": {"name": "double", "parameters": {"type": "object"}}}]

def solve(episode):
    messages, turns = episode.messages, 1
    while (reply := episode.ask(messages, TOOLS)).tool_calls:
        call = reply.tool_calls[0]
        messages += [reply.message, call.answer(str(2 * call.arguments["x"]) if call.arguments else "malformed")]
        turns += 1
    return {"response": reply.text, "turns": turns}

@exante.given("an agent")
def use_agent(clause):
    clause.use_episode(solve)
"""
AGENT = 'And the prompt "fixtures/study/prompt.txt"\nAnd an agent'


def agent(arguments='{"x": 21}'):
    def script(request):
        last = request["messages"][-1]
        call = {"id": "c1", "function": {"name": "double", "arguments": arguments}}
        return last["content"] if last["role"] == "tool" else {"content": None, "tool_calls": [call]}

    return script


@pytest.fixture
def episodes(study, server):
    study.workspace.write("steps/study.py", STEPS)
    server.script = agent()
    return study


def instead(study, body):
    study.edit("steps/study.py", "    messages, turns =", f"{body}\n    messages, turns =")


@pytest.mark.parametrize(("api", "arguments"), [("openai", '{"x": 21}'), ("ollama", {"x": 21})])
def test_an_episode_uses_tools_in_each_apis_own_form(episodes, server, api, arguments):
    server.script = agent(arguments)
    episodes.frozen(2, [episodes.PRICED | {"api": api}], steps=AGENT).live(2)
    assert episodes.answers("response", "turns", "calls", "cost", "status") == [("42", 2, 2, 2, "ok")] * 2
    _, call, result = server.requests[-1]["messages"]
    assert call["tool_calls"][0]["function"] == {"name": "double", "arguments": arguments}
    assert (result["tool_call_id"], result.get("tool_name")) == ("c1", "double" if api == "ollama" else None)


def test_malformed_arguments_reach_the_instrument_and_are_not_retried(episodes, server):
    server.script = agent('{"x": ')
    episodes.frozen(1, steps=AGENT).live()
    assert (episodes.answers("response"), len(server.requests)) == (["malformed"], 2)


@pytest.mark.parametrize("catching", ["", "    try: episode.ask(episode.messages * 2)\n    except BaseException: pass"])
def test_an_episode_that_a_rule_cut_short_resumes_with_no_turn_asked_twice(episodes, server, catching):
    instead(episodes, catching)
    assert episodes.frozen(2, steps=AGENT, rule="Then it fires if calls >= 3").live()["R1"] == "fired"
    assert len(episodes.entries("result")) == 1
    episodes.amend(episodes.FEATURE, "calls >= 3", "calls >= 30")
    episodes.live()
    assert (episodes.answers("response"), len(server.requests)) == (["42"] * 2, 6 if catching else 4)


def test_a_replay_does_not_execute_the_instrument(episodes):
    trace = episodes.workspace.root / "trace"
    instead(episodes, f"    open({str(trace)!r}, 'w').close()")
    episodes.frozen(1, steps=AGENT).live()
    trace.unlink()
    assert (episodes.replay()["C1"], trace.exists()) == ("reported", False)


@pytest.mark.parametrize(
    ("options", "script", "status"),
    [
        ({"max calls": 1}, agent(), "out of calls"),
        ({"time limit": 0.05}, lambda request: time.sleep(0.1) or agent()(request), "out of time"),
        ({"retries": 0}, lambda request: (500, {}), "failed"),
    ],
)
def test_an_episode_that_meets_a_limit_or_a_failure_is_a_row(episodes, server, options, script, status):
    server.script = script
    episodes.frozen(1, steps=AGENT, options=options).live()
    assert (episodes.answers("status", "response"), len(server.requests)) == ([(status, None)], 1)


@pytest.mark.parametrize("api", ["openai", "ollama"])
def test_a_helper_embeds_and_answers_no_row(episodes, server, api):
    server.play()
    instead(episodes, '    return str(episode.embed(["a", episode.row["question"]], "E"))')
    episodes.frozen(1, [{}, {"name": "E", "api": api, "helper": "yes"}], steps="And an agent").live()
    assert episodes.answers("model", "response") == [("A", "[[1.0, 1.0], [2.0, 1.0]]")]
    assert server.requests[0].get("truncate") is (False if api == "ollama" else None)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("    1 / 0", r"steps/study.py:6: ZeroDivisionError"),
        ("    return {'x': object()}", "returns text, or a dict"),
        ("    return {'cost': 0}", 'cannot return "cost"'),
        ("    episode.ask('hello')", "asks with a list of messages"),
        ("    episode.ask(episode.messages, model='B')", 'asks "B", which the models lack'),
    ],
)
def test_a_fault_in_the_instrument_halts_the_run_and_is_no_outcome(episodes, body, message):
    instead(episodes, body)
    assert episodes.frozen(steps=AGENT).live() == {"C1": "error", "H1": "blocked"}
    assert re.search(message, episodes.clauses["C1"].reason)
    assert not episodes.entries("result")


def test_the_episode_in_the_manual_runs(workspace, server, project):
    section = (project / "docs" / "extending.md").read_text().partition("## An episode")[2]
    code, plan = (re.search(rf"```{language}\n(.+?)```", section, re.DOTALL)[1] for language in ("python", "gherkin"))
    workspace.write("steps/study.py", "import exante\n" + code)
    for name in ("people.csv", "prompt.txt"):
        workspace.write(name, (project / "docs" / "examples" / name).read_bytes())
    server.script = agent({})
    record = workspace.record(plan + 'And "n" is computed as sum(lookups)', live=Live())
    assert record.clauses[0].results["n"][0]["estimate"] == 16


def test_an_episode_that_met_an_outage_behind_a_proxy_is_run_again(episodes, server):
    server.script = lambda request: (500, {})
    episodes.frozen(steps=AGENT, options={"retries": 0}, rule="Then it fires if failures_in_a_row >= 2").live()
    server.script = agent()
    episodes.live()
    assert episodes.answers("response") == ["42"] * 4
