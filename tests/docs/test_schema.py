import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from scripts import schema

EXAMPLE = Path(__file__).resolve().parents[2] / "frostline.example.yaml"


def test_the_schema_is_current():
    script = "from scripts import schema; print(schema.render(), end='')"
    rendered = subprocess.check_output([sys.executable, "-c", script], cwd=EXAMPLE.parent, text=True)

    assert schema.PATH.read_text(encoding="utf-8") == rendered, "run scripts/schema.py"


def test_the_schema_takes_the_example_and_refuses_a_misspelling():
    rules, config = json.loads(schema.PATH.read_bytes()), yaml.safe_load(EXAMPLE.read_text())
    jsonschema.validate(config, rules)

    config["tables"][0]["retian"] = "1 year"
    with pytest.raises(jsonschema.ValidationError, match="retian"):
        jsonschema.validate(config, rules)
