import json
import random

import pytest

from pipeline.service.json_bodies import structure_of
from pipeline.service.limits import JSON_DEPTH, JSON_VALUES
from tests.pipeline.service.running import refusal

JSON = {"content-type": "application/json"}


def test_structure_is_that_of_the_same_json_with_empty_strings():
    draw = random.Random(0)

    def text():
        return "".join(draw.choices('a"\\[]{},é\n', k=draw.randint(0, 6)))

    def value(depth):
        """A value, and its structure."""
        if depth == 0 or draw.random() < 0.3:
            return draw.choice([text(), 1.5, None]), ""
        parts = [value(depth - 1) for _ in range(draw.randint(0, 3))]
        inner = ",".join(structure for _, structure in parts)
        if draw.random() < 0.5:
            return [part for part, _ in parts], f"[{inner}]"
        return {f"{at}{text()}": part for at, (part, _) in enumerate(parts)}, f"{{{inner}}}"

    for _ in range(500):
        made, structure = value(4)
        assert structure_of(json.dumps(made, ensure_ascii=False).encode()).decode() == structure


@pytest.mark.parametrize(
    "path", ["/api/suggest", "/api/explain", "/v1/projects/meshline/suggest-batch"]
)
def test_json_past_a_limit_is_refused(plain_client, path):
    def send(content):
        return plain_client.post(path, content=content, headers=JSON)

    assert f"{JSON_DEPTH} deep" in refusal(send("[" * 30_000 + "]" * 30_000), 413)
    many = json.dumps({"citations": [{}] * JSON_VALUES})
    assert "250,000 JSON values" in refusal(send(many), 413)
    assert "UTF-8" in refusal(send(many.encode("utf-16")), 400)


def test_json_may_reach_the_limits_and_text_does_not_count(plain_client):
    def send(depth):
        nested = json.loads("[" * depth + "]" * depth)
        body = {"title": "[{," * 30_000, "extra": nested}
        return plain_client.post("/api/explain", json=body).status_code

    assert (send(JSON_DEPTH - 1), send(JSON_DEPTH)) == (200, 413)
