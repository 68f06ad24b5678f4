"""The owner at the console, who follows links and sends forms as a browser does."""

from bs4 import BeautifulSoup

from tests.serving import SECRET


class Owner:
    def __init__(self, http):
        self.http = http

    @property
    def text(self):
        return " ".join(self.page.main.get_text().split())

    @property
    def status(self):
        return self.response.status_code

    @property
    def typed(self):
        return _text_of(self.page.textarea)

    def open(self, address):
        return self._show(self.http.get(address, follow_redirects=True))

    def reload(self):
        return self.open(self.response.url)

    def follow(self, words):
        return self.open(self._first("a", words)["href"])

    def press(self, words, *, headers=None, **typed):
        """Send a button's form. A list stands for several ticked boxes."""
        button = self._first("button", words)
        form = button.find_parent("form")
        fields = [
            each for each in form("input") if each["type"] not in ("radio", "checkbox") or each.has_attr("checked")
        ]
        values = {}
        for each in *fields, button:
            if each.has_attr("name"):
                values.setdefault(each["name"], []).append(each.get("value", ""))
        action = button.get("formaction", form["action"])
        values |= {each["name"]: (each.find(selected=True) or each.option)["value"] for each in form("select")}
        values |= {each["name"]: _text_of(each) for each in form("textarea")} | typed
        if form.get("method") != "post":
            return self._show(self.http.get(action, params=values, follow_redirects=True))
        sent = {name: _with_crlf(value) for name, value in values.items()}
        return self._show(self.http.post(action, data=sent, headers=headers, follow_redirects=True))

    def press_twice(self, words, **typed):
        """A double click: the same form is sent again, and only the second answer is seen."""
        page = self.page
        self.press(words, **typed)
        self.page = page
        return self.press(words, **typed)

    def tick(self, *words):
        for each in words:
            self._first("label", each).input["checked"] = ""
        return self

    def sign_in(self, address="/", secret=SECRET):
        return self.open(address).press("Sign in", token=secret)

    def _first(self, tag, words):
        found = [each for each in self.page.main(tag) + self.page(tag) if words in each.get_text()]
        found = found or [each for each in self.page(tag) if words in each.get("aria-label", "")]
        assert found, f"No {tag} says {words!r} in: {self.text[:2000]}"
        return found[0]

    def _show(self, response):
        self.response, self.page = response, BeautifulSoup(response.text, "html.parser")
        return self


def _text_of(textarea):
    return textarea.get_text().removeprefix("\n")


def _with_crlf(text):
    if isinstance(text, list):
        return list(map(_with_crlf, text))
    return text.replace("\r\n", "\n").replace("\n", "\r\n")
