"""Which rows belong together, so that a split does not test on what it has trained on.

Names and layout nominate a stricter split (groups.py, times.py), and one measurement says whether
it matters (quick_model.py). choice.py decides, and split.py applies that and says so. Copies of a
row or of a text are found apart from all that.
"""
