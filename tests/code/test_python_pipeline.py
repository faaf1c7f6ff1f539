import pytest

from tests.support.code import Shop


@pytest.fixture
def pipeline(tmp_path):
    shop = Shop(tmp_path)
    shop.config = f"[python_pipeline]\npaths = ['{tmp_path}/steps']\n"
    return shop


@pytest.mark.parametrize(
    ("rules", "code"),
    [
        (["PP1.1"], "parser.add_argument('--model', default='mistral')"),
        (["PP1.1"], "self.name: str = 'Gemma2:9b-instruct-q4_K_M'"),
        (["PP1.1"], "async def run(a, /, b='mistralai/Mistral-7B-v0.1', *, c): ..."),
        (["PP1.1"], "run = lambda *, model='llama': 1"),
        (["PP1.1"], "options['model'] = args.model or 'llama3.1'"),
        (["PP1.1"], "model = 'hf.co/bartowski/Mistral-7B:Q4'"),
        (["PP1.1"], "model = 'mistral-nemo:12b.instruct'"),
        (["PP1.1"], "model = f'mistral_7b'"),
        ([], "DEFAULT_MODEL = getenv('MODEL', default='gemma'); run(provider='mistral', key='mistral_api_key')"),
        (["PP1.1", "PP1.2"], "model, pipeline_id = 'gpt-4o', 5"),
        (["PP1.2"], "def run(pipeline_id: int = 5): ..."),
        (["PP1.2"], "run(source_pipeline_id=None if a else '5')"),
        (["PP1.2"], "parser.add_argument('-p', '--pipeline-id', default=5)"),
        (["PP1.2"], "\ufeffpipeline_id = 5"),
        ([], "DEFAULT_MODEL = 'mistral'; DEFAULT_PIPELINE_ID = 5"),
        ([], "model = get_pipeline_model(); pipeline_id = args.pipeline_id; run(pipeline_id=None)"),
        ([], "'''model = \"gemma\"''' # pipeline_id = 5"),
        ([], "run(executor='claude', file='mistral.json', help='mistral or gemma', name='philip', choices=['gemma'])"),
        ([], "if pipeline_id == 5 and model == 'gemma': pipeline_ids = 2"),
        ([], "pipeline_id = 5 +"),
        ([], "a = '\\d\0\ud83d'"),
        pytest.param([], "a = " + "-" * 100_000 + "1", id="deep"),
    ],
)
def test_hard_coded_values(pipeline, rules, code):
    assert pipeline.rules("steps/a.py", code) == rules


def test_paths_and_models_are_the_users(pipeline):
    pipeline.config += "models = ['teuken']"
    code = "a = 'teuken:7b'; b = 'mistral'"
    assert [pipeline.rules(path, code) for path in ("steps/a.py", "steps2/a.py", "steps/a.txt")] == [["PP1.1"], [], []]


def test_a_folder_may_be_named_through_a_symlink(pipeline):
    (pipeline.root / "steps").symlink_to("release-7")
    assert pipeline.rules("release-7/a.py", "pipeline_id = 5") == ["PP1.2"]


def test_mending_the_syntax_does_not_make_old_values_new(pipeline):
    assert pipeline.rules("steps/a.py", "pipeline_id = 5\nrun()", "pipeline_id = 5\nrun(") == []
