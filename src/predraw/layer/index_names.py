"""The files by which a folder is known as a capture or a plan. Every run of `opt` asks, so this imports nothing."""

CAPTURE_INDEX = "predraw-capture.json"
PLAN_INDEX = "predraw-plan.json"
