"""The user's words on a card outlive each publication."""

import pytest
import yaml

import irt
from tests.support import refused

LIMITS = "## Limitations\n\nThese sums are small.\n\n```\nkept\n\n\nas typed\n```"


def version(n_subjects, **facts):
    return irt.simulate(n_subjects, 30).with_facts(name="quiz", licence="mit", **facts)


@pytest.fixture
def card(tmp_path):
    irt.publish(version(6), "lab/quiz", dry_run=tmp_path / "preview")
    return tmp_path / "preview/README.md"


def publish(card, matrix, **options):
    irt.publish(matrix, "lab/quiz", dry_run=card.parent, **options)
    return card.read_text()


def change(card, old, new):
    assert old in card.read_text()
    card.write_text(card.read_text().replace(old, new, 1))


def test_added_words_keep_their_places_while_the_figures_change(card):
    change(card, "# quiz\n", "# quiz\n\nMade for a course.\n")
    change(card, "## Loading", f"{LIMITS}\n\n## Loading")
    card.write_text(card.read_text() + "\nWrite to us.\n")
    text = publish(card, version(8))
    assert "# quiz\n\nMade for a course.\n\n" in text
    assert f"{LIMITS}\n\n## Loading" in text
    assert text.index("@misc") < text.index("Write to us.")
    assert ("matrix of 8 models" in text, "matrix of 6 models" in text) == (True, False)
    assert publish(card, version(8)) == text


def test_metadata_that_the_user_set_stays(card):
    change(card, "license: mit", "license: cc-by-4.0  # agreed\nlanguage: [en]")
    change(card, "tags:\n", "tags:\n- maths\n")
    change(card, "configs:\n", "configs:\n- config_name: extra\n  data_files: extra.csv\n")
    fields = yaml.safe_load(publish(card, version(8, domains=["sums"])).split("---")[1])
    assert (fields["license"], fields["language"]) == ("cc-by-4.0", ["en"])
    assert publish(card, version(8, domains=["sums"])).count("# agreed") == 1
    assert fields["tags"][-2:] == ["sums", "maths"]
    assert [config["config_name"] for config in fields["configs"]].count("extra") == 1


def test_a_reworded_paragraph_stays_until_ours_changes_too(card):
    change(card, "# quiz", "# The Quiz")
    change(card, "An unobserved cell has no row.", "Gaps have no row.")
    assert "Gaps have no row." in publish(card, version(6))
    before = card.read_text()
    with refused("your edit of a paragraph.*A response matrix of 6.*force"):
        publish(card, version(8))
    assert card.read_text() == before
    text = publish(card, version(8), force=True)
    assert ("# The Quiz" in text, "of 8 models" in text, "Gaps" in text) == (True, True, False)


def test_a_card_without_its_record_is_not_guessed_at(card):
    card.write_text(card.read_text().partition("<!-- irt-card")[0] + "Mine.\n")
    with refused("does not record which of its words are yours"):
        publish(card, version(8))
    assert "Mine." in card.read_text()


def test_a_preview_of_another_benchmark_is_left_alone(card):
    other = irt.ResponseMatrix.from_wide(version(6).wide().add_prefix("other"))
    with refused("shares no item"):
        publish(card, other)
