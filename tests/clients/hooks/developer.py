"""An invented developer's memory, and prompts that it does and does not bear on."""

from memfabric.topics import projects

TOPICS = {
    "shop-architecture": [
        "The shop is a Django monolith with a React storefront. Postgres is the only database.",
        "Prices are stored as integer cents, never floats. src/billing/money.py has the Money class.",
        "Background jobs run on Celery with Redis as the broker. Every job must be idempotent.",
        "Product search uses Postgres trigram indexes. Elasticsearch was rejected as too costly to operate.",
        "The cart lives in a signed cookie until login, then merges into the account. See src/cart.py.",
    ],
    "shop-payments": [
        "Stripe webhooks can arrive twice and out of order, so handle_webhook dedupes on the event id.",
        "Refunds over 500 euros need a manager's approval, which finance asked for after an audit.",
        "VAT is computed per line and rounded half up, because the tax office rejected per-invoice rounding.",
    ],
    "shop-conventions": [
        "Run the tests with make check. Tests that hit the network are marked slow and skipped in CI.",
        "Commit messages are imperative and name the ticket. Never push to the main branch directly.",
        "Migrations must be reversible, and a column is only dropped one release after its last use.",
        "Deploys go through Fly.io from a tag, and never on Fridays. Staging is rebuilt nightly.",
        "Fixed a bug where the error page failed to load after we renamed the config file.",
    ],
    "blog-architecture": ["The blog is built with Astro. Stripe webhooks unlock paid posts; see src/cart.py."],
    "blog-deploys": ["Deploys go to Netlify on each push. Migrations do not exist here."],
    "coding-preferences": [
        "Prefers pytest over unittest, and plain functions over test classes.",
        "Wants short answers with the code first, and no summary at the end.",
    ],
    "sarah-career": [
        "Sister Sarah works as a nurse at the Lyon children's hospital.",
        "Sarah failed her driving test twice and is trying again in the spring.",
    ],
    "health": [
        "Allergic to penicillin.",
        "Runs 5 km three times a week, and is building up to a half marathon.",
    ],
    "home": [
        "The kitchen window leaks when it rains. The landlord promised to fix the problem.",
        "Keeps the spare key in the garden shed, under the red paint tin.",
    ],
    "travel": ["Flying to Lisbon on 12 June for Marta's wedding, staying in Alfama."],
}

# Each with words of the entry that it should bring up.
RELEVANT = {
    "why do we get the same Stripe webhook twice?": "dedupes",
    "add an endpoint for refunds": "manager's approval",
    "how is VAT rounded?": "half up",
    "Should we move product search to Elasticsearch?": "too costly",
    "write a migration that drops the legacy_sku column": "reversible",
    "handle_webhook throws a KeyError, can you look at it and tell me what is going on in production": "dedupes",
    "how do we deploy?": "Fridays",
    "Thanks, that worked. Next, store the prices of bundles as floats. Then tidy up and open a PR.": "cents",
    "create a Celery job that emails abandoned carts": "idempotent",
}

# Each matches an entry of a topic that is not the project's.
PERSONAL = [
    "Which hospital does Sarah work at?",
    "what am I allergic to?",
    "Draft an out-of-office note for Marta's wedding in Lisbon",
    "should I use pytest or unittest here?",
    "Is the blog built with Astro?",
]

ORDINARY = [
    "yes",
    "continue",
    "ok go ahead",
    "thanks, looks good!",
    "/compact",
    "fix the failing test",
    "run the tests and fix whatever breaks",
    "commit this and push",
    "why is the build failing?",
    "rename this variable to something clearer",
    "refactor this function to be shorter",
    "the error page is blank, fix the bug",
    "add type hints to the helpers",
    "explain what this code does",
    "make the button red",
    "fix the memory leak in the window resize handler",
    "add a health check endpoint",
    "the home page is slow",
    "what is the key of this map?",
    "how do I run this?",
    "try again",
    "write a regex that matches email addresses",
    "sort the imports and remove unused ones",
    "add dark mode to the settings screen",
    "upgrade to Spring 6",
    "paint the canvas on each animation frame",
    "why does this child process never exit?",
    "what did I change in the last commit?",
    "it still doesn't work, same error as before",
    "add a short summary to the README",
    "can you review my changes?",
    "use a set instead of a list here",
    "TypeError: cannot read properties of undefined (reading 'map')\n    at List (List.tsx:14:22)",
    "behebe den Fehler in dieser Funktion",
    "修复这个测试",
]


def fill(memory):
    for name, entries in TOPICS.items():
        text = "".join(f"\n## 2026-02-{day:02}\n{entry}\n" for day, entry in enumerate(entries, 1))
        (memory.memory_dir / f"{name}.md").write_text(f"# {name}\n{text}", encoding="utf-8")
    projects.record_topics(memory.view, "shop", [name for name in TOPICS if name.startswith("shop-")])
