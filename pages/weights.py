from simlab.ui import steps

steps.begin("weights", "")
