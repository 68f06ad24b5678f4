import ast
import tomllib
from pathlib import Path
from string import Formatter

import memfabric

PACKAGE = Path(memfabric.__file__).parent


def test_every_message_has_a_sentence_with_the_same_facts_and_every_sentence_is_used():
    sentences = {
        f"{file.stem}.{key}": {name for _, name, _, _ in Formatter().parse(text) if name}
        for file in PACKAGE.glob("replies/messages/*.toml")
        for key, text in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }
    used = set()
    for file in PACKAGE.rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "Message":
                codes = {each.value for each in ast.walk(call.args[0]) if isinstance(each, ast.Constant)}
                assert codes & sentences.keys(), f"{file.name}: {ast.unparse(call)}"
                for code in codes & sentences.keys():
                    assert sentences[code] <= {fact.arg for fact in call.keywords}, code
                used |= codes
    assert not sentences.keys() - used
