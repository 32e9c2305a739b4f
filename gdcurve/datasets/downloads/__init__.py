"""Tables from UCI and OpenML: fetched, checked and cached."""
