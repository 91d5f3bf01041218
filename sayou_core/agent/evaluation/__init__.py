"""Measuring a running agent through its route, by rule and with no judge."""
