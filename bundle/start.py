"""What Claude Desktop starts. Each argument is VARIABLE=VALUE, from one of the bundle's options."""

import os
import sys

from memfabric.cli.app import run

for argument in sys.argv[1:]:
    variable, _, value = argument.partition("=")
    if value and not value.startswith("${user_config."):  # An option that is not set arrives as its placeholder.
        os.environ[variable] = value
sys.exit(run(["stdio"]))
