"""d2t-serve."""

from d2t.runtime.cli import complete, doctor, http, init, review, stitch, verify
from d2t.runtime.cli.program import Program

main = Program(
    "d2t-serve",
    "Turn data into English that cannot misstate it.",
    stitch.stitch,
    complete.complete,
    verify.verify,
    review.review,
    init.init,
    http.http,
    doctor.doctor,
)
