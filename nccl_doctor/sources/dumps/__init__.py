"""Flight Recorder dumps and RAS status."""
