from hypothesis import HealthCheck, settings

import d2t.runtime  # noqa: F401  (first, so that ONNX Runtime starts without telemetry)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
