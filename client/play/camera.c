/* The camera follows you from above, looking ahead and pulling back as you go faster. The ground is
 * not foreshortened, so a range is a circle; height is shown as a lift up the screen. */
#include "client/play/game.h"

#include <math.h>

#define NEAR_ZOOM 8.0
#define FAR_ZOOM 4.2
#define FAR_SPEED 140.0
#define LEAD_SECONDS 0.3

/* Further than this in one frame is a respawn, not a run. */
#define JUMP_STUDS 40.0

/* What is shown beyond the corridor's walls, and is mostly under the HUD. */
#define VERGE_POINTS 90.0

static double ease(double value, double goal, double seconds, const struct game *game) {
    return goal + (value - goal) * exp(-game->frame_seconds / seconds);
}

static double keep_within(double centre, double least, double most, double half_sight) {
    if (most - least <= 2 * half_sight)
        return (least + most) / 2;
    return limit(centre, least + half_sight, most - half_sight);
}

void camera_follow(struct game *game) {
    struct camera *camera = &game->camera;
    struct nest_point you = game_you(game)->position;
    struct nest_point step = {you.x - camera->you_were.x, you.z - camera->you_were.z};
    camera->you_were = you;
    if (camera->zoom == 0 || hypot(step.x, step.z) > JUMP_STUDS) {
        *camera = (struct camera){.zoom = NEAR_ZOOM, .you_were = you};
    } else if (game->frame_seconds > 0) {
        double speed = hypot(step.x, step.z) / game->frame_seconds;
        double lead = game->view->chaser ? 0 : LEAD_SECONDS / game->frame_seconds;
        camera->speed = ease(camera->speed, speed, speed > camera->speed ? 0.5 : 2.5, game);
        camera->lead.x = ease(camera->lead.x, step.x * lead, 0.6, game);
        camera->lead.z = ease(camera->lead.z, step.z * lead / 3, 0.6, game);
    }
    double pulled_back = limit(camera->speed / FAR_SPEED, 0, 1);
    camera->zoom = NEAR_ZOOM / (1 + pulled_back * (NEAR_ZOOM / FAR_ZOOM - 1));

    struct nest_box bounds = game->map->bounds;
    struct spot half = spot(game->canvas->width / 2, game->canvas->height / 2);
    camera->centre.x = keep_within(you.x + camera->lead.x, bounds.min.x, bounds.max.x,
                                   (half.x - 3 * VERGE_POINTS) / camera->zoom);
    camera->centre.z = keep_within(you.z + camera->lead.z, bounds.min.z, bounds.max.z,
                                   (half.y - VERGE_POINTS) / camera->zoom);
    camera->origin =
        shift(half, -camera->centre.x * camera->zoom, -camera->centre.z * camera->zoom);
}

struct spot camera_spot(const struct camera *camera, struct nest_point point, double height) {
    return shift(camera->origin, point.x * camera->zoom,
                 (point.z - height * CAMERA_LIFT) * camera->zoom);
}

struct area camera_area(const struct camera *camera, struct nest_box box) {
    struct spot corner = camera_spot(camera, box.min, 0);
    return area(corner.x, corner.y, (box.max.x - box.min.x) * camera->zoom,
                (box.max.z - box.min.z) * camera->zoom);
}

struct nest_box camera_sight(const struct game *game, double margin) {
    struct nest_point centre = game->camera.centre;
    double across = game->canvas->width / 2 / game->camera.zoom + margin;
    double down = game->canvas->height / 2 / game->camera.zoom + margin;
    return (struct nest_box){{centre.x - across, centre.z - down},
                             {centre.x + across, centre.z + down}};
}

bool camera_sees(const struct game *game, struct nest_point point, double margin) {
    struct nest_box sight = camera_sight(game, margin);
    return point.x > sight.min.x && point.x < sight.max.x && point.z > sight.min.z &&
           point.z < sight.max.z;
}
