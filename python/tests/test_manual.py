from manual import run_blocks


def test_the_manuals_examples_run() -> None:
    run_blocks(with_tensorflow=False)
