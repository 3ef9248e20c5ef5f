using System;
using System.Collections.Generic;
using System.Linq;

// A stand-in for as much of Unity as the package and its quick start use.
namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z)
        {
            this.x = x;
            this.y = y;
            this.z = z;
        }

        public static Vector3 operator +(Vector3 a, Vector3 b) =>
            new Vector3(a.x + b.x, a.y + b.y, a.z + b.z);
    }

    public class Transform
    {
        public Vector3 position { get; set; }

        public Vector3 localScale { get; set; }

        public void LookAt(Vector3 worldPosition) { }
    }

    public enum PrimitiveType { Sphere }

    public class GameObject
    {
        public static readonly List<GameObject> Primitives = new List<GameObject>();
        public readonly List<MonoBehaviour> Scripts = new List<MonoBehaviour>();

        public Transform transform { get; } = new Transform();

        public bool activeSelf { get; private set; } = true;

        public static GameObject CreatePrimitive(PrimitiveType type)
        {
            Primitives.Add(new GameObject());
            return Primitives.Last();
        }

        public void SetActive(bool value) => activeSelf = value;
    }

    public class MonoBehaviour
    {
        public GameObject gameObject { get; set; }

        public Transform transform => gameObject.transform;

        public bool isActiveAndEnabled => gameObject.activeSelf;

        public T GetComponent<T>() => gameObject.Scripts.OfType<T>().First();
    }

    public static class Application
    {
        public static bool runInBackground { get; set; }

        public static string persistentDataPath => "persistent";
    }

    public static class Input
    {
        public static float GetAxisRaw(string axisName) => 1; // right and up are held down
    }

    public class DefaultExecutionOrder : Attribute
    {
        public DefaultExecutionOrder(int order) { this.order = order; }

        public int order { get; }
    }

    public class RequireComponent : Attribute
    {
        public RequireComponent(Type requiredComponent) { m_Type0 = requiredComponent; }

        public Type m_Type0;
    }
}
