"""What the plugin loads once it has found a study: the wiring to pytest, pytest-bdd, Allure and xdist."""
