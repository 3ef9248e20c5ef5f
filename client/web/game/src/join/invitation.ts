/** The link to a room, which is the page's own with ?room=NAME. */

export function invitedRoom(): string {
  return new URLSearchParams(location.search).get('room') ?? '';
}

/** With no room, it is the bare address of the game and of its WebSocket. */
export function linkTo(room = ''): string {
  const link = new URL(location.href);
  link.search = link.hash = '';
  if (room) link.searchParams.set('room', room);
  return link.href;
}
