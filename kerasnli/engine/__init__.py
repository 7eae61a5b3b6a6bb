"""The one recurrent loop, and the packing and schedules that feed it. It has no weights."""
