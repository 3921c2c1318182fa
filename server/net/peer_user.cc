#include "server/net/peer_user.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>

#include <cstring>

#include "server/files.h"

namespace allot {
namespace {

template <class Payload>
struct NetlinkMessage {
  nlmsghdr header;
  Payload payload;
};

void CopyAddress(const asio::ip::address& address, void* destination) {
  const auto copy = [&](const auto& bytes) {
    std::memcpy(destination, bytes.data(), bytes.size());
  };
  address.is_v4() ? copy(address.to_v4().to_bytes()) : copy(address.to_v6().to_bytes());
}

}  // namespace

std::optional<uid_t> GetPeerUserId(const Tcp::socket& socket) {
  ErrorCode error;
  const Tcp::endpoint peer = socket.remote_endpoint(error);
  if (error) return std::nullopt;
  const Tcp::endpoint local = socket.local_endpoint(error);
  if (error) return std::nullopt;

  NetlinkMessage<inet_diag_req_v2> request{};
  request.header = {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST};
  request.payload.sdiag_family = peer.protocol().family();
  request.payload.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = request.payload.id;
  id.idiag_sport = htons(peer.port());
  id.idiag_dport = htons(local.port());
  CopyAddress(peer.address(), id.idiag_src);
  CopyAddress(local.address(), id.idiag_dst);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  const UniqueFd netlink(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  NetlinkMessage<inet_diag_msg> response{};
  if (!netlink || send(netlink.get(), &request, sizeof request, 0) < 0 ||
      recv(netlink.get(), &response, sizeof response, MSG_DONTWAIT) != sizeof response ||
      response.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  // A closed socket has no inode and may report uid 0. Without an exact match, the kernel returns
  // a listener on the peer's port.
  const inet_diag_msg& found = response.payload;
  if (found.idiag_inode == 0 || found.idiag_state == TCP_LISTEN) return std::nullopt;
  return found.idiag_uid;
}

}  // namespace allot
