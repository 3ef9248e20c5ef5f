using System.Collections.Generic;
using static Nestd.Native;

namespace Nestd
{
    // What is known of the game. Update copies it all, so no property reads native memory.
    unsafe partial class NestClient
    {
        readonly Copier copier = new Copier();
        readonly View view = new View();
        readonly Rules rules = new Rules();
        readonly Profile profile = new Profile();
        readonly Party party = new Party();
        readonly Dictionary<uint, PlayerBase> bases = new Dictionary<uint, PlayerBase>();

        /// <summary>The connection's state and counters.</summary>
        public Status Status { get; private set; }

        /// <summary>The server that it is playing on, or is trying, or last tried.</summary>
        public string Address { get; private set; }

        /// <summary>How many redirects it has followed in all.</summary>
        public uint Redirects { get; private set; }

        /// <summary>Once closed as Banned: the time that the ban had left; -1 for no end.</summary>
        public long BanSeconds { get; private set; }

        /// <summary>Once closed as AccountHasProgress: the profiles to choose between.</summary>
        public Conflict? Conflict { get; private set; }

        /// <summary>
        /// 64 hex digits once joined, or null with a token. It is the one way back to a guest's
        /// profile, so keep it, or set <see cref="NestOptions.GuestDirectory"/>.
        /// </summary>
        public string Secret { get; private set; }

        /// <summary>64 hex digits once joined, to pin next time. Null if Plain.</summary>
        public string ServerKey { get; private set; }

        /// <summary>You. It may differ after each Joined, as may the room and the map.</summary>
        public uint Entity { get; private set; }

        /// <summary>The name that friends give to join you. Null until joined.</summary>
        public string Room { get; private set; }

        /// <summary>Tells this room from any other, of whatever name and server.</summary>
        public string RoomInstance { get; private set; }

        /// <summary>Null until joined. Each Joined brings a new one, which never changes.</summary>
        public WorldMap Map => copier.Map;

        /// <summary>Null until joined.</summary>
        public Rules Rules { get; private set; }

        /// <summary>Your coins, Speed and inventory. Null until joined.</summary>
        public Profile Profile { get; private set; }

        /// <summary>Null if you are in none. You stay in it through lost links and moves.</summary>
        public Party Party { get; private set; }

        /// <summary>
        /// Null until joined. Each Joined and ModsChanged brings a new one, which never changes.
        /// </summary>
        public Mods Mods { get; private set; }

        /// <summary>What to draw on this frame. Null from each Joined until a snapshot.</summary>
        public View View { get; private set; }

        /// <summary>Your body as predicted and as the server told it. Not for drawing.</summary>
        public Self? Self { get; private set; }

        /// <summary>Everyone in the room, you too.</summary>
        public ReadOnlyList<Player> Players { get; } = new ReadOnlyList<Player>();

        /// <summary>One for each nest, in the map's order.</summary>
        public ReadOnlyList<Egg> Eggs { get; } = new ReadOnlyList<Egg>();

        /// <summary>The traps that lie on the map.</summary>
        public ReadOnlyList<Trap> Traps { get; } = new ReadOnlyList<Trap>();

        /// <summary>The shells that creatures can wear.</summary>
        public ReadOnlyList<Chassis> Chassis { get; } = new ReadOnlyList<Chassis>();

        /// <summary>Those of the map's special events that are running.</summary>
        public ReadOnlyList<MapLabel> SpecialEvents { get; } = new ReadOnlyList<MapLabel>();

        /// <summary>The last answer to <see cref="RequestLeaderboard"/>, best first.</summary>
        public ReadOnlyList<Leader> Leaderboard { get; } = new ReadOnlyList<Leader>();

        /// <summary>The tick at which the nests are next re-rolled.</summary>
        public uint NextResetTick { get; private set; }

        /// <summary>The server's wall clock, to compare with an item's ReadyUnixMs.</summary>
        public long UnixMs { get; private set; }

        /// <summary>Null if that entity is no player in the room.</summary>
        public Player? FindPlayer(uint entity)
        {
            CheckOpen();
            foreach (Player player in Players)
                if (player.Entity == entity)
                    return player;
            return null;
        }

        /// <summary>
        /// Null until that player's first BaseChanged, and once they have left. Each BaseChanged
        /// brings a new one, which never changes.
        /// </summary>
        public PlayerBase FindBase(uint entity)
        {
            CheckOpen();
            return bases.TryGetValue(entity, out PlayerBase found) ? found : null;
        }

        /// <summary>
        /// A player's attribute by its name, such as "SAE_Chased", even one that is newer than this
        /// package. A flag is 0 or 1. It is 0 if the server has sent no such attribute.
        /// </summary>
        public long GetAttribute(uint entity, string name)
        {
            lock (socket)
                fixed (byte* text = copier.Texts.EncodeUntilNext(name, nameof(name)))
                    return nest_client_attribute(OpenClient, entity, text);
        }

        /// <summary>Whether you hold that one of the profile's Entitlements now.</summary>
        public bool HasEntitlement(string name)
        {
            lock (socket)
                fixed (byte* text = copier.Texts.EncodeUntilNext(name, nameof(name)))
                    return nest_client_has_entitlement(OpenClient, text);
        }

        /// <summary>How long until the cooldown of that one of the mods' Tools is over.</summary>
        public double ToolSeconds(string id)
        {
            lock (socket)
                fixed (byte* text = copier.Texts.EncodeUntilNext(id, nameof(id)))
                    return nest_client_tool_seconds(OpenClient, text, NowMs);
        }

        void CopyArrival(uint entity)
        {
            Entity = entity;
            Room = copier.Texts.Decode(nest_client_room(client));
            RoomInstance = copier.Texts.Decode(nest_client_room_instance(client));
            Secret = Hex.Encode(nest_client_secret(client));
            ServerKey = Hex.Encode(nest_client_server_key(client));
            copier.Map = copier.Copy(nest_client_map(client), new WorldMap());
            bases.Clear();
            CopyMods();
        }

        void CopyMods() => Mods = copier.Copy(nest_client_mods(client), new Mods());

        void CopyBase(uint entity, bool hasChanged)
        {
            nest_base* found = nest_client_find_base(client, entity);
            if (found == null)
                bases.Remove(entity);
            else if (hasChanged)
                bases[entity] = copier.Copy(found, new PlayerBase());
        }

        void CopyState()
        {
            nest_status status;
            nest_client_status(client, &status);
            Status = copier.Copy(&status);
            Address = copier.Texts.Decode(nest_client_address(client));
            Redirects = nest_client_redirects(client);
            BanSeconds = nest_client_ban_seconds(client);
            nest_conflict* conflict = nest_client_conflict(client);
            Conflict = conflict == null ? default(Conflict?) : copier.Copy(conflict);
            if (Status.Error == ErrorCode.WrongKey)
                ServerKey = Hex.Encode(nest_client_server_key(client));

            nest_self self;
            Self = nest_client_self(client, &self) ? copier.Copy(&self) : default(Self?);
            Rules = copier.Copy(nest_client_rules(client), rules);
            Profile = copier.Copy(nest_client_profile(client), profile);
            Party = copier.Copy(nest_client_party(client), party);
            NextResetTick = nest_client_next_reset_tick(client);
            UnixMs = nest_client_unix_ms(client);

            uint count; // arguments are evaluated in order, so each call sets it in time
            copier.Copy(nest_client_players(client, &count), count, Players);
            copier.Copy(nest_client_eggs(client, &count), count, Eggs);
            copier.Copy(nest_client_traps(client, &count), count, Traps);
            copier.Copy(nest_client_chassis(client, &count), count, Chassis);
            copier.Copy(nest_client_leaderboard(client, &count), count, Leaderboard);
            SpecialEvents.Items.Clear();
            for (uint i = 0; i < Map?.SpecialEvents.Count; i++)
                if (nest_client_special_event_runs(client, i))
                    SpecialEvents.Items.Add(Map.SpecialEvents[i]);
        }
    }
}
