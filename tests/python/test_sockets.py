"""Sending and receiving: kinds of socket, timeouts, signals, and peers that misbehave."""

import os
import pickle
import signal
import socket
import sys
import types

import cushim
import standin
import support
from support import PATTERN


def receive_with_the_gpu_hidden(pipe):
    os.environ.update(CUSHIM_MOCK="devices=2", CUDA_VISIBLE_DEVICES="1")
    try:
        cushim.receive(pipe)
    except cushim.Error as error:
        pipe.send(error)


class Sockets(support.LeakCheckedCase):
    def setUp(self):
        super().setUp()
        self.export = cushim.export(standin.Tensor(standin.Memory(PATTERN)))
        self.addCleanup(self.export.close)

    def message(self):
        self.export.send(self.near)
        return self.far.recv(1000)

    def fill(self):
        self.near.setblocking(False)
        with self.assertRaises(BlockingIOError):
            while True:
                self.near.send(b"x" * 1000)
        self.near.setblocking(True)

    def test_handles_mix_with_other_messages(self):
        for kind in socket.SOCK_STREAM, socket.SOCK_SEQPACKET:
            near, far = self.sockets(kind)
            near.send(b"before")
            self.export.send(near.fileno())
            near.send(b"after")
            messages = far.recv(6), cushim.receive(far.fileno()).nbytes, far.recv(5)
            self.assertEqual(messages, (b"before", 4096, b"after"))

    def test_the_sockets_timeout_applies(self):
        self.fill()
        for timeout, kind, words in (0, BlockingIOError, "does not block"), (0.15, TimeoutError, "timeout of 0.15 s"):
            self.near.settimeout(timeout)
            with self.assertRaisesRegex(kind, f"no whole handle came.*{words}"):
                cushim.receive(self.near)
            with self.assertRaisesRegex(kind, f"no room.*{words}"):
                self.export.send(self.near)
            self.assertEqual(self.near.gettimeout(), timeout)

    def test_half_a_message_stays_in_the_socket(self):
        message = self.message()
        self.near.send(message[:100])
        for timeout, kind in (0, BlockingIOError), (0.4, TimeoutError):
            self.far.settimeout(timeout)
            with self.assertRaises(kind):
                cushim.receive(self.far)
        self.near.send(message[100:])
        self.assertEqual(cushim.receive(self.far).nbytes, 4096)

    def test_other_threads_run_during_a_receive(self):
        # Another thread now gets the lock only if this one gives it up.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        with support.soon(self.export.send, self.near):
            self.assertEqual(cushim.receive(self.far).nbytes, 4096)

    def test_ctrl_c_ends_each_wait(self):
        self.fill()
        for wait in cushim.receive, self.export.send:
            with self.assertRaises(KeyboardInterrupt), support.ctrl_c_soon():
                wait(self.near)

    def test_a_signal_that_is_handled_does_not(self):
        previous = signal.signal(signal.SIGUSR1, lambda *_: self.export.send(self.near))
        self.addCleanup(signal.signal, signal.SIGUSR1, previous)
        with support.soon(os.kill, os.getpid(), signal.SIGUSR1):
            self.assertEqual(cushim.receive(self.far).nbytes, 4096)

    def test_a_peer_that_hangs_up(self):
        self.far.close()
        for wait in cushim.receive, self.export.send:
            with self.assertRaisesRegex(cushim.PeerGoneError, "^cushim_ipc_.*hung up$") as caught:
                wait(self.near)
        copy = pickle.loads(pickle.dumps(caught.exception))
        self.assertIsInstance(copy, ConnectionError)
        self.assertEqual((copy.status, str(copy)), ("CUSHIM_ERROR_PEER_GONE", str(caught.exception)))

    def test_a_damaged_message_leaves_the_socket_usable(self):
        message = self.message()
        self.near.send(message[:20] + b"\xff" + message[21:] + message)
        with self.assertRaises(cushim.Error) as caught:
            cushim.receive(self.far)
        self.assertEqual((caught.exception.status, cushim.receive(self.far).nbytes), ("CUSHIM_ERROR_BAD_HANDLE", 4096))

    def test_a_wrong_gpu_leaves_the_message_in_the_socket(self):
        self.export.send(self.near)
        for device, kind in (70, cushim.Error), (-1, ValueError), ("cuda:0", TypeError):
            with self.assertRaises(kind):
                cushim.receive(self.far, device=device)
        self.assertEqual(cushim.receive(self.far, device=0).nbytes, 4096)

    def test_a_hidden_gpu_comes_with_the_cure(self):
        if not support.on_the_mock():
            self.skipTest("the mock makes the second GPU")
        with self.peer(receive_with_the_gpu_hidden) as pipe:
            self.export.send(pipe)
            self.assertRegex(str(pipe.recv()), r"pass device= to receive\(\)$")

    def test_what_is_not_a_connected_unix_socket(self):
        self.near.close()
        with socket.socket(socket.AF_UNIX) as unconnected, open(os.devnull) as file:
            for sock, kind, words in [("/path", TypeError, "a str is not a socket"), (self.near, OSError, "closed"),
                                      (unconnected, cushim.Error, "not a connected"), (-1, cushim.Error, "-1"),
                                      (file, cushim.Error, "not a connected")]:
                for wait in cushim.receive, self.export.send:
                    with self.subTest(words), self.assertRaisesRegex(kind, words):
                        wait(sock)

    def test_closing_an_export_during_its_send_frees_nothing_early(self):
        def close_and_give_the_descriptor():
            self.export.close()
            self.assertEqual(len(standin.Memory.live), 1)
            return self.near.fileno()

        self.export.send(types.SimpleNamespace(fileno=close_and_give_the_descriptor))
        self.assertEqual((len(self.far.recv(1000)), len(standin.Memory.live)), (192, 0))


if __name__ == "__main__":
    support.main()
