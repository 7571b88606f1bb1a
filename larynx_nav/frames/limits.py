"""The largest input that is accepted."""

from larynx_nav.errors import LarynxNavError

MAX_PIXELS = 50_000_000


def check_size(width_px: int, height_px: int, what: str) -> None:
    if not 1 < width_px * height_px <= MAX_PIXELS:
        raise LarynxNavError(
            f"{what} is {width_px}x{height_px}; keep it between 2 pixels and "
            f"{MAX_PIXELS // 1_000_000} megapixels."
        )
