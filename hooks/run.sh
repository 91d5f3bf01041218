#!/bin/sh
# Runs the hook on the plugin's own Python, or on the machine's until that is installed.
exec 2>/dev/null
entry="${0%/*}/entry.py"
read -r python <"$CLAUDE_PLUGIN_DATA/python" && "$python" -I -S "$entry" ||
    python3 -I "$entry" || python -I "$entry" || py -3 -I "$entry"
exit 0
