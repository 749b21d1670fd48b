"""Bytes to messages: finds the inputs, unwraps them, and keeps the few lines that matter."""
