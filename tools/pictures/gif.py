"""Making a small GIF for the manual, with FFmpeg."""

import subprocess
from pathlib import Path

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"


def write(frames: Path, fps: int, name: str, filters: str = "null") -> None:
    """`frames` is a pattern such as %04d.png. With no dithering, what is still costs nothing."""
    palette = "format=rgb24,split[a][b];[a]palettegen=128[p];[b][p]paletteuse=dither=none"
    source = ["-framerate", str(fps), "-i", frames]
    output = ["-vf", f"{filters},{palette}", IMAGES / f"{name}.gif"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *source, *output], check=True)
