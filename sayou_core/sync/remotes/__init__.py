"""The places to exchange changes with, behind `base.Remote`."""
