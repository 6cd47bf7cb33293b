"""Every feature's speed beside its peer's: through Python, then through the command line."""

from benchmarks import commands, neck, six_mass, speed, tongue, voice

for part in (speed.main, neck.fit, six_mass.speed, voice.speed, tongue.speed, commands.main):
    part()
