"""The rules in full."""

from memfabric.store.rules import SETTING, Rules


def rules_text(rules: Rules) -> str:
    own = rules.text.removeprefix("\ufeff").strip() or "The rules are empty."
    others = [_followed(each) for each in rules.others if each.added_lines or not each.folder]
    if not others:
        return own
    return "\n\n".join([*others, f"=== edit_rules changes only what follows ===\n{own}"])


def _followed(rules: Rules) -> str:
    """Leave out the settings, and the heading that `edit_rules` is told to quote, which must occur once."""
    lines = rules.text.removeprefix("\ufeff").splitlines()
    return "\n".join(line for line in lines if not (SETTING.match(line) or line == "## The user's own rules")).strip()
