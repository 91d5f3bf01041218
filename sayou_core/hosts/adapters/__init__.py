"""One module for each host, which defines `HOST`, an instance of a subclass of `Host`.

To add a host, add a module here and a row to hosts/table.py. A hook imports its host's module on
every tool call, so these run on Python 3.9 and import no library at the top.
"""
