import pytest


def test_a_year_of_two_digits_needs_its_own_format(workspace):
    data = "day\n02/01/70\n"
    error = workspace.error(data, '"r" is computed as max(date(day, format="%d/%m/%Y"))')
    assert 'data.csv row 2 has "02/01/70"' in error
    assert "%y" in error
    assert workspace.value('max(date(day, format="%d/%m/%y"))', data) == 1


@pytest.mark.parametrize("spelling", ["%Q", "%", "%d/%m/%Y %H", "%d/%m/%Y %I:%M", "day", "%Z", "%+%", "%é"])
def test_a_bad_date_format_gets_a_message(workspace, spelling):
    error = workspace.error("day\n02/01/1970\n", f'"r" is computed as max(date(day, format="{spelling}"))')
    assert "is not a format for dates" in error or "is not a date in the format" in error


def test_coalesce_replaces_only_what_is_missing(workspace):
    data = "id,x\n1,NaN\n2,\n3,4\n"
    assert workspace.value("count(where=missing(x))", data) == 1
    error = workspace.error(data, '"r" is computed as sum(coalesce(x, 1))')
    assert 'data.csv row 2 has "NaN" in "x"' in error
    assert "| missing |" in error
    assert workspace.value("sum(coalesce(x, 1))", data, "| missing | NaN |") == 6


@pytest.mark.parametrize("edge", [r"\b", r"\\b"])
def test_a_pattern_can_ask_for_the_edge_of_a_word(workspace, edge):
    data = "x\nno way 7\nnothing 8\n"
    assert workspace.value(f'count(where=matches(x, "{edge}no{edge}"))', data) == 1
    assert workspace.value(rf'sum(extract(x, "{edge}(\d)"))', data) == 15


def test_a_back_reference_is_refused_and_does_not_just_fail_to_match(workspace):
    assert "backreferences" in workspace.error("x\naa\n", r'"r" is computed as count(where=matches(x, "(a)\1"))')
