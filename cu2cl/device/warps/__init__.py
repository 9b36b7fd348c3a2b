"""Makes barriers, warp operations and lockstep work on devices that have no warps."""
