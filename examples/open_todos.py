"""List what the newest notes left to do. Usage: open_todos.py [ROOT]"""

import sys

from memkit import Memory

for note in Memory(*sys.argv[1:]).recent(20, all_projects=True):
    if todo := note.section("TODO"):
        print(f"{note.date} {note.title} ({note.project or 'global'})\n{todo}\n")
