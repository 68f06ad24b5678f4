import pytest

from tests.benchmarks.answers.scripted import LOCOMO


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"data": "nowhere.json"}, "cannot be read as BEAM, LoCoMo or LongMemEval"),
        ({"base_url": "localhost/v1"}, "not a web address"),
        ({"base_url": "http://localhost:port/v1"}, "not a web address"),
        ({"parameters": "temperature=0"}, "not JSON"),
        ({"judge": "rubric"}, "LoCoMo has no rubrics"),
        ({"parameters": "[]"}, "not an object"),
        ({"parameters": '{"stream": true}'}, "sets stream itself"),
        ({"memory": "nowhere"}, "conv-1 has no markdown files"),
        ({"memory": "nowhere", "mode": "full-context"}, "reads no topics"),
    ],
)
def test_a_mistake_is_named_before_anything_is_made(bench, options, cause):
    assert cause in bench.refusal(**options)
    assert not bench.out.exists()


@pytest.mark.parametrize(
    ("samples", "cause"),
    [([], "no questions"), ([LOCOMO[0]] * 2, "'conv-1'"), ([{**LOCOMO[0], "sample_id": ".."}], "'..'")],
)
def test_data_without_questions_or_with_unusable_ids_is_refused(bench, samples, cause):
    bench.use(samples)
    assert cause in bench.refusal()


def test_the_results_are_never_put_among_the_users_files(bench, tmp_path):
    assert "within the other" in bench.refusal(memory=tmp_path)

    (bench.out / "memories").mkdir(parents=True)
    assert "not from this benchmark" in bench.refusal()
    assert [path.name for path in bench.out.iterdir()] == ["memories"]
