"""What /metrics reports."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_SIZES = (1, 2, 4, 8, 16, 32, 64, 128)


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Counter(
            "d2t_requests", "Requests ended. Status 499 is a client that left.", ["route", "status"], registry=own
        )
        self.seconds = Histogram(
            "d2t_request_seconds", "From arrival to a good answer.", ["route"], buckets=_SECONDS, registry=own
        )
        self.queued_requests = Gauge("d2t_queued_requests", "Requests let in and not yet answered.", registry=own)
        self.queued_texts = Gauge("d2t_queued_texts", "Texts that those requests ask for.", ["task"], registry=own)
        self.batch_size = Histogram("d2t_batch_size", "Texts in each batch.", ["task"], buckets=_SIZES, registry=own)
