"""The workbench: the page that edits a study."""
