"""The one player that window, command line, lessons and API all drive."""
