import ast
import re
import tomllib
from pathlib import Path
from string import Formatter

import memfabric

PACKAGE = Path(memfabric.__file__).parent
MODULES = {file.relative_to(PACKAGE): ast.parse(file.read_text(encoding="utf-8")) for file in PACKAGE.rglob("*.py")}
SENTENCES = {
    f"{file.stem}.{key}": text
    for file in PACKAGE.glob("replies/messages/*.toml")
    for key, text in tomllib.loads(file.read_text(encoding="utf-8")).items()
}


def messages(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message"]


def codes(choice):
    """A call names one code, or chooses among several."""
    if isinstance(choice, ast.IfExp):
        return codes(choice.body) | codes(choice.orelse)
    return {ast.literal_eval(choice)}


def facts(code):
    return {name for _, name, _, _ in Formatter().parse(SENTENCES[code]) if name}


def test_every_message_has_a_sentence_with_the_same_facts_and_every_sentence_is_used():
    used = set()
    for file, tree in MODULES.items():
        for call in messages(tree):
            named, place = codes(call.args[0]), f"{file}: {ast.unparse(call)}"
            assert named <= SENTENCES.keys(), place
            assert set().union(*map(facts, named)) == {fact.arg for fact in call.keywords}, place
            used |= named
    assert not SENTENCES.keys() - used


def test_no_message_is_read_on_import():
    for file, tree in MODULES.items():
        functions = (
            node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        )
        assert set(messages(tree)) == {call for function in functions for call in messages(function)}, file


def test_an_interface_words_no_refusal_itself():
    worded = [
        f"{file}:{node.lineno}"
        for file, tree in MODULES.items()
        if file.parts[0] in ("auth", "cli", "clients", "settings", "tools", "web")
        for refusal in ast.walk(tree)
        if isinstance(refusal, ast.Raise)
        for node in ast.walk(refusal)
        if isinstance(node, ast.Constant) and re.search(r"\w+ \w+ \w+", str(node.value))
    ]
    assert not worded
