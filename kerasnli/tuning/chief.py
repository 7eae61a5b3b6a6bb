"""KerasTuner's chief, made to outlive its workers."""

import logging
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from keras_tuner.engine.trial import TrialStatus
from keras_tuner.src import protos
from keras_tuner.src.distribute.oracle_chief import OracleServicer

from kerasnli.errors import InputError
from kerasnli.tuning import heartbeat
from kerasnli.tuning.folder import TrialRecord
from kerasnli.tuning.heartbeat import Address
from kerasnli.tuning.tuner import ResumableSearch, trial_number

logger = logging.getLogger(__name__)

MAX_DEATHS = 3  # Of one trial's workers, with no checkpoint between them.


class Chief(OracleServicer):
    """Serves a search's oracle, and gives the trial of a worker that died to the next that asks.

    KerasTuner's `start_server` cannot be stopped, and waits for a dead worker for ever.

    Args:
        token: The answer to heartbeats.

    Attributes:
        address: Where it listens, with the port that it got if it asked for 0.
    """

    def __init__(self, search: ResumableSearch, listen: Address, token: str) -> None:
        super().__init__(search.oracle)
        self.oracle.verbose = 0
        self._search, self._token = search, token
        self._heard_at: dict[str, float] = {}
        self._deaths: Counter[tuple[int, int]] = Counter()
        self._thread = ThreadPoolExecutor(1)  # The only one that touches the oracle.
        # By default gRPC lets two servers share a port, and deals the workers out between them.
        self._server = grpc.server(self._thread, options=[("grpc.so_reuseport", 0)])
        protos.get_service_grpc().add_OracleServicer_to_server(self, self._server)
        beat = grpc.unary_unary_rpc_method_handler(self._heartbeat, bytes.decode, str.encode)
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(heartbeat.SERVICE, {heartbeat.METHOD: beat})]
        )
        try:
            self.address = Address(listen.host, self._server.add_insecure_port(str(listen)))
        except RuntimeError:
            raise InputError(
                f"cannot listen on {listen}: the port is taken, or the host is not this machine."
            ) from None

    def __enter__(self) -> "Chief":
        self._server.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._server.stop(grace=1).wait()
        self._thread.shutdown()

    def finished(self) -> bool:
        """Whether every trial has ended."""
        return self._thread.submit(self._finished).result()

    def drop_silent_workers(self) -> list[str]:
        """Requeues the trials of workers that send no more heartbeats, and returns their ids."""
        return self._thread.submit(self._drop_silent_workers).result()

    def CreateTrial(self, request: Any, context: Any) -> Any:
        self._heard_at[request.tuner_id] = time.monotonic()
        self._requeue(request.tuner_id)  # A worker that still has a trial has been restarted.
        response = super().CreateTrial(request, context)
        if response.trial.status == TrialStatus.to_proto(TrialStatus.STOPPED):
            self.oracle.max_trials = len(self.oracle.trials)  # A used-up space stays used up.
            if not self._finished():  # The worker may yet have to take over another's trial.
                response.trial.status = TrialStatus.to_proto(TrialStatus.IDLE)
        return response

    def _heartbeat(self, worker_id: str, _context: Any) -> str:
        self._heard_at[worker_id] = time.monotonic()
        return heartbeat.FINISHED if self._finished() else self._token

    def _finished(self) -> bool:
        return self.stop_triggered and not (self.oracle.ongoing_trials or self.oracle._retry_queue)

    def _drop_silent_workers(self) -> list[str]:
        limit = time.monotonic() - heartbeat.WORKER_SILENCE_SECONDS
        silent = [worker_id for worker_id, at in self._heard_at.items() if at < limit]
        for worker_id in silent:
            del self._heard_at[worker_id]
            self._requeue(worker_id)
        return silent

    def _requeue(self, worker_id: str) -> None:
        trial = self.oracle.ongoing_trials.pop(worker_id, None)
        if trial is None:
            return
        self.oracle._retry_queue.append(trial.trial_id)
        folder, number = self._search.folder, trial_number(trial)
        place = (number, folder.saved_at(number))
        self._deaths[place] += 1
        if self._deaths[place] < MAX_DEATHS or folder.record(number):
            logger.warning("trial %d lost its worker, and is queued again", number)
        else:  # The next worker finds this record, and only reports it.
            values = self._search.space.sample(trial.hyperparameters)
            folder.add(TrialRecord(number, values, failure=f"its worker died {MAX_DEATHS} times"))
            logger.warning("trial %d failed: its worker died %d times", number, MAX_DEATHS)
