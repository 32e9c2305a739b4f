import pytest

from gdcurve.settings.syntax import split_outside_brackets


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("a,b", ["a", "b"]),
        ("a:k=(1,2),b", ["a:k=(1,2)", "b"]),
        ("a:k=[1,(2,3),{4:5}],b", ["a:k=[1,(2,3),{4:5}]", "b"]),
        ("size (cm,age", ["size (cm", "age"]),
        ("1) yes,2) no", ["1) yes", "2) no"]),
    ],
)
def test_a_list_is_split_only_outside_pairs_of_brackets(text, parts):
    assert split_outside_brackets(text, ",") == parts
