"""The frozen values that pass between the steps of a build."""
