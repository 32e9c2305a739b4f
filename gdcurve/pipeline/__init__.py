"""Takes one request through every stage.

request.py says what to run, preparation.py reads each dataset and checks what it can,
measurement.py measures and analyses it, and execution.py calls those in turn and saves the results.
"""
