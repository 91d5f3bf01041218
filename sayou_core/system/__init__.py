"""This machine: the home folder, settings, files on disk, repositories and projects."""
