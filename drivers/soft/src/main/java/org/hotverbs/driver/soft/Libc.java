package org.hotverbs.driver.soft;

import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.SharedLibrary;

/** The system calls that the driver makes. */
final class Libc {
  static final CallSite SOCKET = function("socket");
  static final CallSite BIND = function("bind");
  static final CallSite GETSOCKNAME = function("getsockname");
  static final CallSite SETSOCKOPT = function("setsockopt");
  static final CallSite GETSOCKOPT = function("getsockopt");
  static final CallSite SENDMMSG = function("sendmmsg");
  static final CallSite SENDTO = function("sendto");
  static final CallSite RECVMSG = function("recvmsg");
  static final CallSite RECVMMSG = function("recvmmsg");
  static final CallSite EPOLL_CREATE = function("epoll_create1");
  static final CallSite EPOLL_CTL = function("epoll_ctl");
  static final CallSite EPOLL_WAIT = function("epoll_wait");
  static final CallSite TIMERFD_CREATE = function("timerfd_create");
  static final CallSite TIMERFD_SETTIME = function("timerfd_settime");

  static final int NONBLOCK_AND_CLOEXEC = 0x800 | 0x80000;

  static final int SOL_IP = 0;
  static final int EPOLL_CLOEXEC = 0x80000;
  static final int EPOLL_CTL_ADD = 1;
  static final int SOL_SOCKET = 1;
  static final int SOL_UDP = 17;
  static final int SOL_IPV6 = 41;
  static final int UDP_SEGMENT = 103;
  static final int UDP_GRO = 104;

  private Libc() {}

  private static CallSite function(String name) {
    return SharedLibrary.libc().function(name);
  }
}
